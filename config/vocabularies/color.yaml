wordings: [color, colour, main color, dominant color, dominant colour, hue, color palette, same color]
templates: ["a photo of something {}.", "the color {}.", "a {} object.", "a photo that is mostly {}."]
optional: false
confidence: 0.35
values:
  black: [black]
  blue: [blue]
  brown: [brown]
  green: [green]
  grey: [grey, gray]
  orange: [orange, orange colored]
  pink: [pink]
  purple: [purple]
  red: [red]
  white: [white]
  yellow: [yellow]
