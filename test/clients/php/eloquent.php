<?php

// Connects Eloquent to the server that the environment names.

require_once 'Illuminate/Database/autoload.php';
require_once __DIR__ . '/Post.php';
require_once __DIR__ . '/Reply.php';

$manager = new Illuminate\Database\Capsule\Manager();
$manager->addConnection(['driver' => 'pgsql', 'database' => getenv('PGDATABASE'), 'username' => getenv('PGUSER')]);
$manager->setAsGlobal();
$manager->bootEloquent();
