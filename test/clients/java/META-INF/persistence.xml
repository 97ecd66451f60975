<persistence xmlns="http://xmlns.jcp.org/xml/ns/persistence" version="2.1">
  <persistence-unit name="gallery">
    <provider>org.eclipse.persistence.jpa.PersistenceProvider</provider>
    <class>Jpa$User</class>
    <class>Jpa$Photo</class>
    <shared-cache-mode>NONE</shared-cache-mode>
    <properties>
      <property name="eclipselink.logging.level" value="OFF"/>
    </properties>
  </persistence-unit>
</persistence>
