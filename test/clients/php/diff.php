<?php

// Prints the SQL of Doctrine's next migration.

$manager = require 'manager.php';
$classes = array_map($manager->getClassMetadata(...), [Gallery\User::class, Gallery\Photo::class]);

foreach ((new Doctrine\ORM\Tools\SchemaTool($manager))->getUpdateSchemaSql($classes) as $statement) {
    echo "$statement;\n";
}
