wordings: [weather, weather conditions, sky, climate]
templates: ["a photo taken outdoors {}."]
confidence: 0.58
values:
  sunny: [under a clear blue sky, in bright sunshine with hard shadows]
  cloudy: [on an overcast day, on a cloudy day, in dull daylight]
  rainy: [in the rain, on a wet rainy day]
  snowy: [in the snow, on a snowy winter day]
  foggy: [in thick fog, on a misty day]
  stormy: [in a thunderstorm with lightning]
otherwise: [a photo taken indoors., a photo of a room., a photo of a person indoors., a close-up of an object.]
