# frozen_string_literal: true

# Inserts through ActiveRecord, and prints each row's ID and body as it was told them.
require 'active_record'
require 'stringio'
require 'tmpdir'

ActiveRecord::Base.establish_connection(adapter: 'postgresql')
ActiveRecord::Migration.verbose = false

ActiveRecord::Schema.define do
  create_schema 'snowflake_catalog'
  enable_extension 'snowflake_id'

  create_table :posts, id: :bigint, default: -> { 'next_snowflake_id(5)' } do |t|
    t.text :body
  end
end

# The table that counts is the one that a dumped schema.rb makes.
schema = StringIO.new
ActiveRecord::SchemaDumper.dump(ActiveRecord::Base.connection, schema)
ActiveRecord::Base.connection.execute('DROP TABLE posts; DROP EXTENSION snowflake_id')
File.write("#{Dir.tmpdir}/schema.rb", schema.string)
load "#{Dir.tmpdir}/schema.rb"

class Post < ActiveRecord::Base
end

one = Post.create!(body: 'one')
many = Post.insert_all!(Array.new(2000) { |n| { body: "post #{n}" } }, returning: %w[id body])
[[one.id, one.body], *many.rows].each { |row| puts row.join(' ') }
