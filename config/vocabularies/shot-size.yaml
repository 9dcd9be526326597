wordings: [shot size, framing, shot type, shot scale, camera distance, camera framing, type of shot]
# Every value is described with the same subjects, so that the subject cancels out.
templates: ["{} a man.", "{} a woman.", "{} a child.", "{} a person."]
optional: false
confidence: 0.32
values:
  extreme close-up:
    - an extreme close-up of the eyes of
    - a macro detail of the skin and lips of
    - a tightly cropped part of the face of
    - an extreme close-up.
    - a macro shot of a tiny detail.
  close-up:
    - a close-up of the face of
    - a headshot of
    - the head and shoulders of
    - a headshot portrait.
    - a close-up of a flower.
  medium shot:
    - a medium shot of
    - a waist-up view of
    - the upper body and arms of
    - a half body photo.
    - two people seen from the waist up.
  full shot:
    - a full body shot of
    - a head to toe view of
    - a full length long shot of
    - a group of people standing, full length.
    - a whole animal or vehicle in its surroundings.
  wide shot:
    - an extreme wide shot with a tiny distant figure of
    - a vast landscape with a faraway glimpse of
    - a wide establishing shot of a place.
    - a scenic view from far away.
    - a distant view of buildings.
