# Words that `query --text` treats in a way of their own.

# These never have to match anything, and are dropped from either end of what the model reads.
fillers: [
  a, an, the, of, in, "on", at, to, from, with, and, by, for, near, during, my, our, some, taken, "yes",
  photo, photos, picture, pictures, image, images,
]
# With one of these, a keyword or an album that has the other words is no reason to match.
negations: ["no", not, without]
# Ordinary words that are also names of places, people or months. Typed without a capital, they may be either.
# The values of the built-in attributes, such as orange and reading, count too.
also_names: [
  amber, angel, bar, bath, bay, bend, bill, boulder, brook, buffalo, canyon, cherry, china, cliff, cook, cork,
  crystal, daisy, dawn, derby, eagle, ginger, guinea, hazel, heather, holly, hope, hull, iris, ivy, jersey, joy,
  lily, male, march, mark, may, mobile, nice, ocean, olive, pearl, phoenix, poppy, ray, robin, rock, rose, ruby,
  sale, sandwich, sandy, split, star, stone, sunrise, surprise, turkey, violet, will, willow, wolf, wood,
]
