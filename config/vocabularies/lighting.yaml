wordings: [lighting, light, illumination, lighting type, lighting conditions]
templates: ["a photo taken {}."]
optional: false
confidence: 0.3
values:
  daylight: [outdoors in daylight, outside on a sunny day, outside on an overcast day]
  golden hour: [at sunset, in warm low sun at golden hour]
  night: [outdoors at night, under a dark night sky]
  indoor light: [indoors, in a room, indoors with a flash]
  low light: [in a dark dimly lit room, by candlelight]
  stage light: [under colored stage lights, under neon lights]
  studio light: [in a studio against a plain backdrop, on a white background with studio lighting]
  silhouette: [against the light as a black silhouette]
