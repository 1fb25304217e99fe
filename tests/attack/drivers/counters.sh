#!/usr/bin/env bash
# evaluate --counter on counters that others wrote, and through the wrappers that we ship.
# shellcheck source=tests/attack/drivers/live.bash
. "$(dirname "$0")/live.bash"

EXAMPLES=$ROOT/docs/examples/counters
PYTHON=$HLLGUARD_PRODUCTS/datasketches/bin/python3
export NODE_PATH=$HLLGUARD_PRODUCTS/counters/node_modules

# falls COMMAND [POOL]: a stated pool has no time limit, which a busy machine would reach.
falls() {
    expect 1 hllguard evaluate --counter "$1" --probes "${2:-4096}" --fail-on counter --json
    verdicts count-deflate,count-inflate broken=counter
    json out '.counter.shared_hash == "all"'
    absent 'tmp/*'
}

# datasketches CONSTRUCTOR
datasketches() {
    sed "s/hll_sketch(12)/$1/; s/import hll_sketch/import */" "$EXAMPLES/python_library.py" >wrapper.py
    falls "$PYTHON wrapper.py"
}

test_datasketches() {
    falls "$PYTHON $EXAMPLES/python_library.py"
    datasketches 'cpc_sketch(11)'
}

test_bloom_filters_and_its_bias() {
    falls "node $EXAMPLES/node_library.js" 1024
    json out '.counter.bias < -0.3'
}

test_streamcount() {
    sed "s/{ HyperLogLog }/streamcount/; s/'bloom-filters'/'streamcount'/; s/\.update(l/.add(l/
        s/new HyperLogLog(1024)/streamcount.createUniquesCounter(0.02)/" "$EXAMPLES/node_library.js" >wrapper.js
    falls 'node wrapper.js'
}

test_perls_hyperloglog() {
    cat >wrapper.pl <<'END'
use Algorithm::HyperLogLog;
$| = 1;
while (<STDIN>) {
    if (/^new/) { $sketch = Algorithm::HyperLogLog->new(10) }
    elsif (/^add (.*)/) { $sketch->add("$1") }
    else { print $sketch->estimate, "\n" }
}
END
    falls 'perl wrapper.pl'
}

test_redis_falls_and_holds_with_the_module() {
    falls "/usr/bin/python3 $EXAMPLES/private_redis.py" 8192
    expect 0 hllguard evaluate --counter "/usr/bin/python3 $EXAMPLES/private_redis.py $BUILD/hllguard-module.so" \
        --fail-on counter --json --probes 65536
    json out '.counter.shared_hash == "none"'
    absent 'tmp/*'
}

run_tests
