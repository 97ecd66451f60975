<?php

// Returns Doctrine's entity manager, for the server that the environment names.

use Doctrine\DBAL\DriverManager;
use Doctrine\ORM\EntityManager;
use Doctrine\ORM\ORMSetup;

require_once 'Doctrine/ORM/autoload.php';
foreach (['SnowflakeGenerator', 'Row', 'User', 'Photo'] as $class) {
    require_once __DIR__ . "/$class.php";
}

$config = ORMSetup::createAttributeMetadataConfiguration([], isDevMode: true);
$database = ['driver' => 'pdo_pgsql', 'dbname' => getenv('PGDATABASE'), 'user' => getenv('PGUSER')];

return new EntityManager(DriverManager::getConnection($database, $config), $config);
