# frozen_string_literal: true

require 'active_record'

ActiveRecord::Base.establish_connection(adapter: 'postgresql')
ActiveRecord::Migration.verbose = false

# ActiveRecord learns each key's type and default from the server that the environment names.
class User < ActiveRecord::Base
  has_many :photos, -> { order(:id) }
end

# A photo's user is optional, so a lost reference would raise no error.
class Photo < ActiveRecord::Base
  belongs_to :user
end
