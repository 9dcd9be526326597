wordings: [style, art style, medium, artistic style, visual style, image style, kind of picture, type of image]
templates: ["{}.", "{} of a person.", "{} of an animal.", "{} of a place.", "{} of an object."]
optional: false
confidence: 0.3
values:
  photo: [a photo, a real photograph, a snapshot]
  painting: [a painting, an oil painting, a watercolor artwork]
  cartoon: [a cartoon, a colored clip art, a comic illustration]
  sketch: [a sketch, a black and white line doodle, a pencil drawing]
  screenshot: [a screenshot of an app with menus and buttons.]
  document: [a scanned document with printed text., a receipt or a paper form.]
