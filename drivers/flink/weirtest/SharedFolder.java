package weirtest;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/** What outlives a job manager. */
record SharedFolder(String path) {
  /** A magic number and a version come before the checkpoint's id. */
  private static final int METADATA_HEADER_BYTES = 8;

  /** Checkpoints and savepoints share one count, which a restored job carries on. */
  Optional<String> newestSnapshot() {
    return metadataIn(new File(path))
        .max(Comparator.comparingLong(SharedFolder::checkpointId))
        .map(file -> "file://" + file.getParent());
  }

  Optional<Integer> parallelism() throws IOException {
    Path file = Path.of(path, "parallelism");
    return Files.exists(file) ? Optional.of(Integer.valueOf(Files.readString(file))) : Optional.empty();
  }

  void storeParallelism(int parallelism) throws IOException {
    Path draft = Files.writeString(Path.of(path, "parallelism.new"), String.valueOf(parallelism));
    Files.move(draft, Path.of(path, "parallelism"), ATOMIC_MOVE);
  }

  /** Unlike Files.walk, this passes over a folder that Flink deletes meanwhile. */
  private static Stream<File> metadataIn(File file) {
    if (file.getName().equals("_metadata")) return Stream.of(file);
    return Stream.ofNullable(file.listFiles()).flatMap(Stream::of).flatMap(SharedFolder::metadataIn);
  }

  private static long checkpointId(File metadata) {
    try (var input = new DataInputStream(new FileInputStream(metadata))) {
      input.skipNBytes(METADATA_HEADER_BYTES);
      return input.readLong();
    } catch (IOException error) {
      if (metadata.exists()) throw new UncheckedIOException("cannot read " + metadata, error);
      return -1;
    }
  }
}
