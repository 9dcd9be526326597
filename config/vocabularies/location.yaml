wordings: [location, kind of place, scene, setting, environment, surroundings, same location, type of place]
templates: ["a photo of {}.", "a photo taken in {}."]
values:
  beach: [a beach, a sandy seashore, the sea coast]
  mountains: [the mountains, a mountain range, rocky peaks and valleys]
  forest: [a forest, the woods, a forest trail]
  desert: [a desert, sand dunes, dry desert scrubland]
  field: [a field, a meadow, farmland and pasture]
  snow: [the snow, a snowy winter landscape, a ski slope]
  street: [a street, a city sidewalk, a town square, a road]
  park: [a city park, a playground]
  garden: [a garden, a back yard]
  lake or river: [a lake, a river, a waterfall]
  boat or harbor: [a harbor with boats, the deck of a boat]
  underwater: [an underwater coral reef]
  cityscape: [a city skyline, a view over city rooftops]
  landmark: [a famous monument, a castle, an old temple or cathedral]
  kitchen: [a kitchen, a home kitchen with a stove and sink]
  bedroom: [a bedroom, a room with a bed]
  bathroom: [a bathroom, a shower room with a toilet and sink]
  living room: [a living room, a lounge with a sofa]
  restaurant: [a restaurant, a cafe with tables, a bar or pub]
  office: [an office, an office with desks and computers]
  classroom: [a classroom, a school room with pupils' desks, a lecture room]
  shop: [a shop, a store with goods on shelves, a supermarket, a clothing store]
  swimming pool: [a swimming pool, an outdoor swimming pool, an indoor swimming pool]
  stage: [a stage, a concert stage, a theater stage with performers]
  sports ground: [a sports ground, a stadium, a ball field, a sports court, a race track]
  museum: [a museum gallery with exhibits]
  workshop: [a garage workshop with tools]
  laboratory: [a science laboratory]
  in a vehicle: [the inside of a car, a train or airplane cabin]
  station: [a railway station, an airport terminal]
otherwise:
  - a product photo on a plain background.
  - a studio portrait against a plain backdrop.
  - a close-up of a face.
  - a close-up of an object.
  - a close-up of an animal.
  - a photo of a car for sale.
  - a drawing on a white background.
  - a cartoon.
  - a painting.
  - a screenshot.
  - a page of text.
