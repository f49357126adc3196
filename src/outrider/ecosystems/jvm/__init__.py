"""Java, Kotlin and the other languages of the JVM, with Maven or Gradle."""
