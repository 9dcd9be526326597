# Attributes that took no part in pretraining or tuning, in the notation of pretraining/typed.yaml.

# The measured network is built without any row for these concepts.
new concepts:
  - "gadget: laptop, phone, camera, television"
  - "Möbel: Sofa=sofa, Bett=bed, Regal=shelf"
  - "animal sauvage: éléphant=elephant, tigre=tiger, ours=bear, cerf=deer"
  - "bebida: café=coffee, cerveza=beer, vino=wine"
  - "vervoer: boot=boat, vliegtuig=airplane, trein=train"
  - "expression: smiling, serious"
  - "architecture: modern, historic"
  - "posture: sitting, standing, lying down=lying"
  - "development: built-up=urban, farmland=rural, wilderness=wild"
  - "giocattolo=toy: yes"
  - "headwear=hat: yes"
  - "has a baby=baby: yes"
  - "flowers in it=flower: yes"

# It has learned these concepts under other words.
new wordings:
  - "zwierzę: pies=dog, kot=cat, koń=horse, ptak=bird"
  - "食べ物: 果物=fruit, ケーキ=cake, 野菜=vegetable"
  - "paisagem: montanha=mountain, praia=beach, floresta=forest, deserto=desert"
  - "dentro o fuera: interior=indoors, exterior=outdoors"
  - "anyone there: somebody=person, deserted=count/nobody"
  - "time: daytime=day, after dark=night"
  - "youngsters=child: yes"
  - "greyscale picture=black and white: yes"
  - "something to eat=food: yes"

# It has met these words, in other lists and under other names.
new lists:
  - "creature: bird, dog, horse, cat, fish"
  - "getting around: car, bicycle, boat, bus, motorcycle"
  - "scenery: mountain, beach, waterfall, forest"
  - "on the table: cake, fruit, wine, coffee"
  - "who: child, man, woman"
  - "sights: church, bridge, statue, tower"
  - "Haustiere: Hund=dog, Katze=cat"
  - "Is there food?=food: yes"
  - "any animals=animal: yes"
  - "taken: indoors, outdoors"
