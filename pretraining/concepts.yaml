# Concepts that take in several tags. Any other tag stands for itself, and `attribute/value` for an album's label.
# A concept includes the tag of its own name. A tag with `?` makes the concept fair, but not required.
child: boy, girl, baby?
adult: man, woman, old man, old woman, person?
elderly: old man, old woman
man: old man, person?
woman: old woman, person?
boy: child?
girl: child?
person: man, woman, child, baby, crowd, count/one person, count/two people, count/small group, count/crowd
crowd: count/crowd, crowded
group: count/small group, count/crowd
dog: puppy
cat: kitten, lynx?, bobcat?
big cat: lion, tiger, leopard, cheetah, lynx, bobcat
pet: dog, cat, rabbit, hamster, goldfish, parrot?
sheep: lamb
deer: elk, antelope?
bear: polar bear, panda
monkey: gorilla
farm animal: cow, sheep, goat, pig, chicken, donkey, horse?, llama?
bird:
  duck, chicken, chick, egret, parrot, eagle, seagull, hummingbird, hawk, penguin, ostrich, pelican, owl, pheasant,
  heron, swan, albatross, roadrunner, goose, sandpiper, emu, partridge, robin, booby
fish: goldfish, stingray
insect: butterfly, beetle, bee, ladybug, dragonfly, grasshopper, ant, damselfly, fly, caterpillar, spider?
reptile: snake, lizard, alligator, crocodile, turtle, iguana
animal: subject/animals, pet, farm animal, horse, bird, fish, insect, reptile, big cat, bear, elephant, deer, monkey
wildlife:
  big cat, bear, elephant, deer, monkey, zebra, giraffe, otter, squirrel, red panda, antelope, wolf, coyote, bison,
  ibex, rhinoceros, animal?
car: race car, police car, taxi, van?, truck?
truck: fire engine, van?
train: tram
boat: ship, sailboat, canoe, kayak, raft
aircraft: airplane, helicopter
vehicle: subject/vehicles, car, bus, truck, train, motorcycle, boat, aircraft, bicycle?
fruit: banana, pineapple, orange, apple, lime, lemon, pomegranate, strawberry, mango, pear, watermelon, cherry
vegetable: tomato, cabbage, squash, corn, pepper, carrot, lettuce, kale, potato, onion, cucumber, salad?, pumpkin?
cake: cupcake
dessert: cake, cookie, pastry, doughnut, waffle, candy
bread: bagel, toast, croissant, pretzel, sandwich?
sandwich: burger, hamburger, hot dog
meal: pizza, pasta, spaghetti, sandwich, salad, sushi, soup, noodle, steak
food: meal, fruit, vegetable, dessert, bread, meat, subject/food and drink?
drink: coffee, tea, wine, beer, juice, cocktail, smoothie, milkshake, bottle?, cup?
flower: rose, tulip, blossom, daisy, hibiscus, daffodil, lavender, pansy, petunia, orchid, azalea, sunflower
tree: palm tree, location/forest
plant: subject/plants, flower, cactus, fern, bush?, leaf?, tree?, grass?
forest: location/forest
mountain: location/mountains, hill?, cliff?, volcano
sea: location/sea, coast, wave, location/beach?
beach: location/beach
lake: pond, location/lake or river?
river: stream, location/lake or river?
water: sea, lake, river, waterfall, pool
pool: swimming pool, location/swimming pool
snow: location/snow, weather/snowy
desert: location/desert, dune
field: location/field
garden: location/garden
park: location/park
street: location/street, road?
city: location/cityscape, skyscraper, town, location/street?, urban?
nature: wild, subject/landscapes, rural?, subject/plants?, wildlife?
landscape: subject/landscapes
fog: weather/foggy
rain: weather/rainy
sunset: time of day/sunrise or sunset
night: time of day/night, lighting/night
day: time of day/day, indoors?
night sky: stars, milky way, aurora, moon
fire: campfire, bonfire, fire pit
building: subject/buildings, house, skyscraper, church, castle, temple, tower
tower: lighthouse, water tower, skyscraper?
temple: pagoda, mosque
statue: sculpture, sphinx, monument?, figurine?
monument: location/landmark, pyramid, statue?
art: painting, drawing, mural, graffiti, statue, artwork
room: subject/interiors
home: location/kitchen, location/living room, location/bedroom, location/bathroom, location/dining room, house?
work: location/office, location/workshop, location/laboratory, location/classroom?
furniture: sofa, bed, chair, table, desk, shelf, cabinet
table: desk
computer: laptop, monitor, keyboard
electronics: computer, phone, camera, television, tablet, radio
instrument:
  guitar, violin, piano, drum, saxophone, french horn, banjo, harmonica, mandolin, accordion, trumpet, tuba, harp,
  clarinet
music: instrument, concert, action/playing music, action/singing
toy: teddy bear, lego, toy car, rubber duck, dollhouse, ball?
glasses: sunglasses
document: style/document
paperwork: document, receipt
screenshot: style/screenshot
text: subject/text, sign?
party: mood/festive?, birthday
celebration: party, wedding, halloween, christmas, parade, festival, graduation, fireworks
camping: tent
sport:
  action/playing sports, sport/cycling, sport/running, sport/climbing, sport/swimming, sport/surfing, sport/skiing,
  sport/snowboarding, sport/skateboarding, sport/rowing, sport/horse riding, sport/motor racing, sport/sailing,
  sport/archery, sport/skating, sport/frisbee
ball game:
  sport/soccer, sport/baseball, sport/american football, sport/tennis, sport/basketball, sport/volleyball,
  sport/cricket, sport/rugby, sport/golf
water sport: sport/swimming, sport/surfing, sport/rowing, sport/sailing
winter sport: sport/skiing, sport/snowboarding, sport/skating?, sport/hockey?
black and white: look/black and white
vintage: look/vintage, sepia, faded, black and white?
colourful: look/vivid
dark: lighting/low light?, lighting/night?
bright: look/bright and airy, overexposed, weather/sunny, lighting/daylight?, lighting/indoor light?, lighting/studio light?
underexposed: dark?
badly exposed: underexposed, overexposed
happy: mood/joyful, smiling
portrait: action/posing for a portrait, selfie
close: shot size/close-up, shot size/extreme close-up
warm: color/orange, color/red, color/yellow, color/brown?, color/pink?, lighting/golden hour
cool: color/blue, color/green?, color/purple?, color/grey?
