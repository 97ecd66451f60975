# frozen_string_literal: true

# Makes the tables, as a first migration would.
require_relative 'models'

ActiveRecord::Schema.define do
  enable_extension 'snowflake_id'

  create_table :users, id: :bigint, default: -> { "next_snowflake_id(5, 'classic')" } do |t|
    t.text :name
  end

  create_table :photos, id: :integer do |t|
    t.references :user, foreign_key: true
    t.text :caption
  end
end
