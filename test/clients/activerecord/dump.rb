# frozen_string_literal: true

# Prints schema.rb.
require_relative 'models'

ActiveRecord::SchemaDumper.dump(ActiveRecord::Base.connection, $stdout)
