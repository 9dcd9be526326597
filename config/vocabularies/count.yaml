wordings: [count, number of people, people count, count of people, how many people, group size]
templates: ["a photo of {}."]
optional: false
confidence: 0.05
values:
  nobody: [an empty place with no people, an object, an animal, a landscape, an empty room]
  one person: [one person, a man alone, a woman alone, one child]
  two people: [two people, a couple, two friends, an adult and a child]
  small group: [three people, four people, a small group of people]
  crowd: [a crowd, a large group of many people]
