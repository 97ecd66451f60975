import java.util.List;
import java.util.Map;
import javax.persistence.Column;
import javax.persistence.Entity;
import javax.persistence.EntityManager;
import javax.persistence.Id;
import javax.persistence.Persistence;

/** Prints the photos as Hibernate inserted them, and as it reads them back. */
public final class Hibernate {
    @Entity(name = "photos")
    public static class Photo {
        @Id
        Long id;
        @Column(name = "user_id")
        Long userId;
        String caption = "photo";

        Photo() {
        }

        Photo(Object user) {
            userId = ((Number) user).longValue();
        }
    }

    public static void main(String[] arguments) {
        EntityManager manager = Persistence
            .createEntityManagerFactory("batches", Map.of("javax.persistence.jdbc.url", arguments[0]))
            .createEntityManager();

        manager.getTransaction().begin();
        Object user = manager.createNativeQuery("INSERT INTO users (name) VALUES ('one') RETURNING id").getSingleResult();
        List<?> ids = manager.createNativeQuery("SELECT next_id() FROM generate_series(1, 2000)").getResultList();
        for (Object id : ids) {
            Photo photo = new Photo(user);
            photo.id = ((Number) id).longValue();
            manager.persist(photo);
        }
        manager.getTransaction().commit();
        ids.forEach(id -> print(manager.find(Photo.class, ((Number) id).longValue())));

        manager.clear();
        manager.createQuery("SELECT p FROM photos p ORDER BY p.id", Photo.class).getResultList().forEach(Hibernate::print);
    }

    private static void print(Photo photo) {
        System.out.println(photo.userId + " " + photo.id + " " + photo.caption);
    }
}
