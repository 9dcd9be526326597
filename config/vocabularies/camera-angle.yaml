wordings: [camera angle, angle, viewpoint, point of view, perspective, shooting angle]
templates: ["{}.", "a photo, {}."]
optional: false
confidence: 0.38
values:
  eye level: [an eye level shot, a person, people doing something, a place]
  low angle: [a low angle shot looking up, seen from below against the sky]
  high angle: [a high angle shot from a balcony, seen from high above]
  overhead: [a top-down flat lay, seen from directly overhead]
  aerial: [an aerial view from a drone, a view from an airplane]
