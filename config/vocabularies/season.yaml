wordings: [season, time of year]
templates: ["a photo taken outdoors {}."]
confidence: 0.6
values:
  spring: [in spring, among spring blossom and fresh green]
  summer: [in summer, on a hot summer day]
  autumn: [in autumn, among fall foliage]
  winter: [in winter, in the snow]
otherwise: [a photo taken indoors., a photo of a room., a photo of a person indoors., a close-up of an object.]
