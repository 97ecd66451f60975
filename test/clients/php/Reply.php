<?php

namespace App;

use Illuminate\Database\Eloquent\Model;

class Reply extends Model
{
    public $timestamps = false;
    protected $casts = ['id' => 'string', 'post_id' => 'string'];

    public function post()
    {
        return $this->belongsTo(Post::class);
    }
}
