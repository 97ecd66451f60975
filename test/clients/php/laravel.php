<?php

// Makes a table with Laravel's schema builder, and prints each post that Eloquent creates as JSON.

use App\Post;
use Illuminate\Database\Capsule\Manager as DB;
use Illuminate\Database\Schema\Blueprint;

require_once 'Illuminate/Database/autoload.php';
require_once __DIR__ . '/Post.php';

$manager = new DB();
$manager->addConnection(['driver' => 'pgsql', 'database' => getenv('PGDATABASE'), 'username' => getenv('PGUSER')]);
$manager->setAsGlobal();
$manager->bootEloquent();

DB::schema()->create('posts', function (Blueprint $table) {
    $table->bigInteger('id')->primary()->default(DB::raw('next_id()'));
    $table->text('body');
});
for ($n = 0; $n < 200; $n++) {
    echo Post::create(['body' => "post $n"])->toJson(), "\n";
}
