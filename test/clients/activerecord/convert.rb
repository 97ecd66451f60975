# frozen_string_literal: true

# Widens a key that this process has seen as 32 bits.  Prints whether a new photo
# is found, before and after the process reads the columns again.
require_relative 'models'

Photo.create!
Photo.connection.execute("SELECT snowflake_convert_column('photos', 'id', 5, 'classic', widen => true)")
id = Photo.connection.select_value('INSERT INTO photos DEFAULT VALUES RETURNING id')

puts Photo.exists?(id: id)
Photo.reset_column_information
puts Photo.exists?(id: id)
