# Ways to describe each attribute to `query --attr`, besides its names. Other words go to the nearest of these.
attributes:
  location: [
    where it was taken, where it is, what kind of place, the same place, whereabouts, the venue, the backdrop,
    the background, the type of scenery, indoors or outdoors, which room, the spot, where the photo was shot,
    where we were, the locale, the type of landscape, Aufnahmeort, wo es aufgenommen wurde, Ort, lieu, lugar,
  ]
  color: [
    what color it is, the palette, the color scheme, its colours, the tint, the shade, the colouring, Farbe, couleur,
  ]
  shot size: [
    how close the camera is, how far away, the distance to the subject, how tightly it is framed, zoom, the crop,
    how zoomed in, how near the subject is, the closeness, close or wide, the composition, field of view,
    Bildausschnitt, cadrage,
  ]
  style: [
    how it was made, photo or drawing, the technique, how it is drawn, the artwork's manner, the genre of picture,
    Stil, estilo,
  ]
  look: [
    how it looks, how it was edited, the processing, the finish, the depth of field, the contrast, the saturation,
    the brightness, the exposure, the sharpness, the blur, the film stock, the grade, the preset, the bokeh,
    how faded it is,
  ]
  subject: [
    what it shows, what the photo shows, what it is about, what is in the picture, the theme, the motif, the category,
    Motiv, sujet,
  ]
  object: [what thing it is, the item, which animal, the species, the kind of thing, Gegenstand, objet]
  action: [what is happening, what they are doing, what is going on, the task, the pose, the movement, Tätigkeit]
  mood: [how it feels, the ambience, the spirit, the sentiment, the emotional tone, happy or sad, Stimmung, ambiance]
  lighting: [
    how it is lit, how the scene is illuminated, the kind of light, the light source, the lights, the shadows, Licht,
    lumière, iluminación,
  ]
  weather: [what the weather was like, sun or rain, the clouds, the forecast, the conditions outside, Wetter, météo]
  camera angle: [
    where the camera was, from above or below, the vantage point, the camera's height, the tilt, the camera position,
    Blickwinkel,
  ]
  count: [how many are in it, the headcount, how crowded it is, the size of the group, number of persons, Anzahl]
  season: [what season it is, summer or winter, part of the year, Jahreszeit, saison]
  time of day: [what time it was, morning or evening, daytime or nighttime, how late it is, Tageszeit]
  sport: [what game is played, the discipline, the athletic event, Sportart, deporte]
  place: [which town, what city it is in, the village, the geographic position, the GPS coordinates, nearby]
  country: [which nation, what country it is in, the state, Land, pays]
  year: [what year it was, how old the photo is]
  month: [when it was taken, the date, around the same date, the timestamp]

# What no attribute can compare. Words that lie nearest to one of these are refused.
none: [
  who is in it, the same person, their faces, their names, who took it, the photographer, the camera model, the lens,
  the ISO, the shutter speed, the file size, the file name, the format, the resolution, the orientation,
  the aspect ratio, the folder, the rating, the quality, how good it is, the price, the brand, the weight, the smell,
  the taste, the sound, the language, their age, their clothes, the hairstyle, the material, the shape, the texture,
  politics, the meaning of life, tax return, a banana, a dog, a car, a chair, a house, hello, something, anything,
  the same, asdf qwerty, xkcd zzz, blorp, lorem ipsum, "12345",
]
