<?php

namespace Gallery;

use Doctrine\Common\Collections\Collection;
use Doctrine\ORM\Mapping as ORM;

#[ORM\Entity, ORM\Table(name: 'users')]
class User extends Row
{
    #[ORM\Column(type: 'text')]
    public string $name = 'one';

    #[ORM\OneToMany(targetEntity: Photo::class, mappedBy: 'user'), ORM\OrderBy(['id' => 'ASC'])]
    public Collection $photos;
}
