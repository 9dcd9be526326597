wordings: [time of day, day or night, hour]
templates: ["a photo taken outdoors {}."]
confidence: 0.4
values:
  day: [in the daytime, at midday]
  sunrise or sunset: [at sunset, at sunrise, at dusk]
  night: [at night, after dark]
otherwise: [a photo taken indoors., a photo of a room., a photo of a person indoors., a close-up of an object.]
