<?php

// Persists a photo before its user, and prints their IDs.

$manager = require 'manager.php';
$photo = new Gallery\Photo();
$photo->user = new Gallery\User();
$photo->caption = 'first';
$manager->persist($photo);
$manager->persist($photo->user);
$manager->flush();

echo "{$photo->user->id} $photo->id\n";
