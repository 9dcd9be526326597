wordings: [mood, atmosphere, feeling, emotion, vibe]
templates: ["a photo of {}."]
confidence: 0.65
values:
  joyful: [happy people laughing, a cheerful smiling moment]
  calm: [a calm and peaceful scene, a quiet relaxing moment]
  energetic: [fast exciting action, an adventurous sporty moment]
  focused: [someone concentrating on a task, serious careful work]
  festive: [a festive celebration, a party]
  romantic: [a romantic couple, a tender loving moment]
  gloomy: [a sad and lonely moment, a dark gloomy scene]
otherwise: [a product photo on a plain background., a page of text., an ordinary room.]
