wordings: [action, activity, what people are doing, human action, pastime]
templates: ["a photo of a person {}.", "a man {}.", "a woman {}.", "{}."]
shares_templates: true
values: [
  posing for a portrait, eating, drinking, cooking, cleaning, sleeping, reading, writing, using a computer,
  using a phone, watching TV, taking photos, playing music, singing, dancing, cheering, hugging,
  playing with toys, painting a picture, shopping, gardening, repairing something, driving, walking,
  walking a dog, hiking, running, jumping, climbing, cycling, riding a horse, swimming, boating, fishing,
  skiing, playing sports,
]
