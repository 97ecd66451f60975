--
-- Internal routines that earlier releases had, and that an update must drop.
--
-- They are dropped last, once the routines that called them have been replaced.  If you change an internal routine's
-- arguments or result, give it a new name, and add its old name here.
--

DROP FUNCTION IF EXISTS snowflake_catalog.application_warnings;
DROP FUNCTION IF EXISTS snowflake_catalog.narrow_receivers;
DROP FUNCTION IF EXISTS snowflake_catalog.name_endings;
DROP FUNCTION IF EXISTS snowflake_catalog.user_routines;
DROP FUNCTION IF EXISTS snowflake_catalog.try_copy;
DROP FUNCTION IF EXISTS snowflake_catalog.copy_view;
DROP FUNCTION IF EXISTS snowflake_catalog.sequence_fed_columns;
DROP FUNCTION IF EXISTS snowflake_catalog.take_backdated;
DROP FUNCTION IF EXISTS snowflake_catalog.minting_calls;
DROP FUNCTION IF EXISTS snowflake_catalog.constant_of;
DROP FUNCTION IF EXISTS snowflake_catalog.without_undated;
DROP FUNCTION IF EXISTS snowflake_catalog.reason_to_keep;
DROP FUNCTION IF EXISTS snowflake_catalog.drop_partition;
DROP FUNCTION IF EXISTS snowflake_catalog.relations_to_lock;
DROP FUNCTION IF EXISTS snowflake_catalog.plan_retyping;
DROP FUNCTION IF EXISTS snowflake_catalog.plan_partition_indexes;
DROP FUNCTION IF EXISTS snowflake_catalog.try_on_copies;
DROP FUNCTION IF EXISTS snowflake_catalog.copy_widened;
DROP FUNCTION IF EXISTS snowflake_catalog.check_constraints_admit;
DROP FUNCTION IF EXISTS snowflake_catalog.faults_of;
DROP FUNCTION IF EXISTS snowflake_catalog.unchecked_triggers;
DROP FUNCTION IF EXISTS snowflake_catalog.unlinked_columns;
DROP FUNCTION IF EXISTS snowflake_catalog.type_problem;
DROP FUNCTION IF EXISTS snowflake_catalog.as_owner;
DROP FUNCTION IF EXISTS snowflake_catalog.runs_lesser_code;
DROP FUNCTION IF EXISTS snowflake_catalog.is_safe_to_read;
DROP FUNCTION IF EXISTS snowflake_catalog.likeliest_layout;
DROP FUNCTION IF EXISTS snowflake_catalog.minting_columns;
DROP FUNCTION IF EXISTS snowflake_catalog.require_spare;
DROP FUNCTION IF EXISTS snowflake_catalog.add_partition;
DROP FUNCTION IF EXISTS snowflake_catalog.check_convertible;
DROP FUNCTION IF EXISTS snowflake_catalog.droppable;
DROP FUNCTION IF EXISTS snowflake_catalog.check_reader;
DROP FUNCTION IF EXISTS snowflake_catalog.check_new_objects;
