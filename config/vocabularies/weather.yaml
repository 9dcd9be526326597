wordings: [weather, weather conditions, sky, climate]
templates: ["a photo taken outdoors {}."]
values:
  sunny: [on a sunny day, under a clear blue sky, in bright sunshine]
  cloudy: [on an overcast day, under a grey cloudy sky]
  rainy: [in the rain, on a wet rainy day]
  snowy: [in the snow, on a snowy winter day]
  foggy: [in thick fog, on a misty day]
  stormy: [in a thunderstorm with lightning]
otherwise:
  - a photo taken indoors.
  - a photo of a room.
  - a photo of a person indoors.
  - a close-up of a face.
  - a product photo on a plain background.
  - a photo taken at night.
  - a drawing.
