// Prints the photos as Prisma inserted them, and as it reads them in the way that the argument names.
import { PrismaPg } from '@prisma/adapter-pg';
import { PrismaClient } from './generated/client.mts';

const prisma = new PrismaClient({ adapter: new PrismaPg({}) });
const { id: userId } = await prisma.user.create({ data: { name: 'one' } });
const data = Array.from({ length: 2000 }, (_, n) => ({ userId, caption: `photo ${n}` }));
const inserted = await prisma.photo.createManyAndReturn({ data });

const way = process.argv[2];
const [user] = way === 'raw'
  ? await prisma.$queryRaw`
      SELECT user_id AS id, json_agg(json_build_object('id', id::text, 'caption', caption) ORDER BY id) AS photos
      FROM photos GROUP BY user_id`
  : await prisma.user.findMany({ relationLoadStrategy: way, include: { photos: { orderBy: { id: 'asc' } } } });

for (const photo of inserted) console.log(`${photo.userId} ${photo.id} ${photo.caption}`);
for (const photo of user.photos) console.log(`${user.id} ${photo.id} ${photo.caption}`);
await prisma.$disconnect();
