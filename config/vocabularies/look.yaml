wordings: [look, tone, colour treatment, color treatment, color grading, filter, editing, aesthetic]
templates: ["{}."]
optional: false
confidence: 0.15
values:
  natural: [an ordinary snapshot, a photo in natural colors]
  black and white: [a black and white photo, a monochrome photograph]
  vintage: [a vintage photo, an old faded film photograph, a sepia photo]
  shallow focus: [a photo with a blurred background, a photo with shallow depth of field and bokeh]
  long exposure: [a long exposure photo, light trails at night, silky smooth flowing water]
  vivid: [a photo with vivid saturated colors, a very colorful photo]
  dark and moody: [a dark and moody photo, a low key photograph]
  bright and airy: [a bright and airy photo, a high key photograph]
  flash: [a snapshot taken with a flash, a photo lit by harsh direct flash]
