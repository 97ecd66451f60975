# frozen_string_literal: true

# Prints the photos as ActiveRecord inserted them, and as it reads them through their user.
require_relative 'models'

user = User.create!(name: 'one')
rows = Array.new(2000) { |n| { user_id: user.id, caption: "photo #{n}" } }
inserted = Photo.insert_all!(rows, returning: %w[user_id id caption]).rows
nested = User.eager_load(:photos).take.photos.sort_by(&:id).pluck(:user_id, :id, :caption)

(inserted + nested).each { |row| puts row.join(' ') }
