# The configuration of organizer. Every key is optional, and the values shown are the defaults.
# Relative paths are relative to this file. A running daemon applies changes by itself.

# Folders of photos. They are only read. Folders given to `organizer run` are added to these.
# library: [~/Pictures]

# Names or paths to leave out, besides hidden files, trash folders and NAS thumbnails.
# exclude: []                # for example ["*.gif", Screenshots, "2019/rejects"]

# The catalog, trained models and backups of your corrections. It must be on a local disk.
# data_dir: ~/.local/share/organizer

model: balanced              # fast | balanced | paper | any open_clip "architecture:weights"
device: auto                 # auto | cpu | cuda | cuda:N
# worker_timeout: 120        # seconds before a silent worker is replaced

albums:
  path: ~/PhotoAlbums
  link: symlink              # symlink | hardlink | copy
  tags: albums               # XMP sidecars: albums | originals | none
  # prefer: jpeg             # which of a RAW and JPEG pair is linked: jpeg | raw
  # min_combined: 3          # smaller combined albums are not written
  # year_folders: false      # location/beach/2024/IMG_2041.jpg
  # date_prefix: false       # location/beach/2024-06-30 IMG_2041.jpg

# Which albums are written. `organizer attributes` lists the built-in ones.
attributes:
  location:
    # add: [waterfall]       # extend a built-in attribute; `values` would replace its values
  color:
  shot size:
  # event:                   # trips and busy days
  # place:                   # also country, year, month, people, keyword, rating, camera and lens
  # pet:
  #   values: [cat, dog, rabbit]
  # has a dog: [yes, no]
  # mood:
  #   clusters: 4            # find four groups, in place of one for each value

combine:
  - [location, color]

# Albums that keep themselves up to date, under "saved searches".
# searches:
#   birthdays: a birthday cake with candles
#   best of Italy:
#     where: [country=Italy, rating>=4]
#   like that evening:
#     like: [~/Pictures/IMG_2041.jpg]
#     attr: [lighting, location]

schedule:                    # standard cron, local time
  scan: "*/15 * * * *"
  regroup: "0 * * * *"
  train: "0 3 * * 0"

# cluster:
#   scheduler: null          # a Dask address; null embeds on this machine
#   tls: null                # {ca: ca.pem, cert: client.pem, key: client.key}; required beyond loopback
#   shared_files: false      # workers see the library at the same paths
