<persistence xmlns="http://java.sun.com/xml/ns/persistence" version="2.0">
  <persistence-unit name="gallery">
    <provider>org.eclipse.persistence.jpa.PersistenceProvider</provider>
    <class>Jpa$User</class>
    <class>Jpa$Photo</class>
    <shared-cache-mode>NONE</shared-cache-mode>
    <properties>
      <property name="eclipselink.logging.level" value="OFF"/>
    </properties>
  </persistence-unit>
  <persistence-unit name="batches">
    <provider>org.hibernate.ejb.HibernatePersistence</provider>
    <class>Hibernate$Photo</class>
    <exclude-unlisted-classes>true</exclude-unlisted-classes>
    <properties>
      <property name="hibernate.dialect" value="org.hibernate.dialect.PostgreSQLDialect"/>
      <property name="hibernate.jdbc.batch_size" value="500"/>
    </properties>
  </persistence-unit>
  <persistence-unit name="hibernate">
    <provider>org.hibernate.ejb.HibernatePersistence</provider>
    <class>Jpa$User</class>
    <class>Jpa$Photo</class>
    <exclude-unlisted-classes>true</exclude-unlisted-classes>
    <properties>
      <property name="hibernate.dialect" value="org.hibernate.dialect.PostgreSQLDialect"/>
    </properties>
  </persistence-unit>
</persistence>
