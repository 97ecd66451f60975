// Prints the photos as TypeORM saved them, and as it reads them through their user.
import source from './source.mjs';

const { manager } = await source.initialize();
const owner = await manager.save('users', { name: 'one' });
const rows = Array.from({ length: 2000 }, (_, n) => ({ user: owner, caption: `photo ${n}` }));
const saved = await manager.save('photos', rows);

const [user] = await manager.find('users', { relations: { photos: true }, order: { photos: { id: 'ASC' } } });

for (const photo of saved) console.log(`${owner.id} ${photo.id} ${photo.caption}`);
for (const photo of user.photos) console.log(`${user.id} ${photo.id} ${photo.caption}`);
await source.destroy();
