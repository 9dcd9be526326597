wordings: [subject, main subject, topic, content, subject matter]
templates: ["a photo of {}."]
optional: false
confidence: 0.1
values:
  people: [a person, a man, a woman, a child, a group of people]
  animals: [an animal, a pet, a wild animal, a bird]
  food and drink: [food, a meal on a plate, a drink]
  plants: [flowers, a plant]
  landscapes: [a landscape, natural scenery, the sky]
  buildings: [a building, a house, a city]
  interiors: [an empty room, the interior of a building]
  vehicles: [a car, a vehicle, a boat, an airplane]
  things: [a product, a household object, clothes and shoes]
  text: [a document, a sign with text, a screenshot]
