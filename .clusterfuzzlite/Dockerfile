FROM gcr.io/oss-fuzz-base/base-builder:v1
COPY . $SRC/hllguard
WORKDIR $SRC/hllguard
RUN make setup-packages
COPY .clusterfuzzlite/build.sh $SRC/
