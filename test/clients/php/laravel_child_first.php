<?php

// Makes a reply before its post is saved, and prints as JSON the reply that Eloquent then finds.

use App\Post;
use App\Reply;

require 'eloquent.php';

$post = new Post(['body' => 'first']);
$reply = new Reply();
$post->save();
$reply->post()->associate($post)->save();

echo Reply::with('post')->find($reply->id)->toJson();
