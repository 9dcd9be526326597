wordings: [object, main object, thing, kind of object, object type]
values: [
  person, child, baby, dog, cat, horse, cow, sheep, bird, fish, insect, elephant, giraffe, lion, bear, monkey,
  flower, tree, fruit, cake, meal, drink, house, tower, bridge, statue, car, bicycle, motorcycle, bus,
  train, boat, airplane, guitar, piano, book, computer, phone, toy, furniture, pottery, dress, shoes,
  bag, jewelry,
]
