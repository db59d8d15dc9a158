package weirtest;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.Options;

/** Makes RocksDB write to its disk after a few hundred updates, as it would by itself with a large state. */
public final class SmallBuffers implements RocksDBConfigSetter {
  private static final long LEAST_BYTES = 64 << 10;

  @Override
  public void setConfig(String store, Options options, Map<String, Object> settings) {
    options.setWriteBufferSize(LEAST_BYTES);
  }

  @Override
  public void close(String store, Options options) {}
}
