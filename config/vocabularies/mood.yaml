wordings: [mood, atmosphere, feeling, emotion, vibe]
templates: ["a photo of {}."]
confidence: 0.8
values:
  joyful: [a happy smiling person, happy people laughing, a cheerful playful child]
  calm: [a calm and peaceful scene, a person relaxing quietly]
  energetic: [fast exciting action, an adventurous sporty moment]
  focused: [someone concentrating on a task]
  festive: [a festive celebration, a party]
  romantic: [a romantic couple, a tender loving moment]
  gloomy: [a sad and lonely person, a dark gloomy scene]
otherwise: [a product photo on a plain background., a page of text., an ordinary room.]
