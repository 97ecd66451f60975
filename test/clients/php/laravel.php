<?php

// Makes tables with Laravel's schema builder, and prints each post that Eloquent creates as JSON.

use App\Post;
use Illuminate\Database\Capsule\Manager as DB;
use Illuminate\Database\Schema\Blueprint;

require 'eloquent.php';

DB::schema()->create('posts', function (Blueprint $table) {
    $table->bigInteger('id')->primary()->default(DB::raw('next_id()'));
    $table->text('body');
});
DB::schema()->create('replies', function (Blueprint $table) {
    $table->bigInteger('id')->primary()->default(DB::raw('next_id()'));
    $table->foreignId('post_id')->nullable()->constrained();
});
for ($n = 0; $n < 200; $n++) {
    echo Post::create(['body' => "post $n"])->toJson(), "\n";
}
