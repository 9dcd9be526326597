wordings: [camera angle, angle, viewpoint, point of view, perspective, shooting angle]
templates: ["{}.", "a photo, {}."]
confidence: 0.65
values:
  eye level: [an eye level shot, a person seen straight on, an ordinary view from the side, a level view of a place]
  low angle: [a low angle shot looking up, seen from below against the sky]
  high angle: [a high angle shot looking down, seen from above]
  overhead: [a top-down flat lay, seen from directly overhead]
  aerial: [an aerial view from a drone, a view from an airplane]
