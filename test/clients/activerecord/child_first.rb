# frozen_string_literal: true

# Makes a photo before its user is saved, and prints their IDs.
require_relative 'models'

user = User.new(name: 'one')
photo = Photo.new(user: user)
user.save!
photo.save!

puts "#{user.id} #{photo.id}"
