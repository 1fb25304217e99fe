/*
 * libhllguard: HyperLogLog sketches that equal Redis's, and a keyed sketch for untrusted input.
 *
 * These rules hold for every function unless its comment says otherwise.
 * - A pointer is not NULL. Exceptions: the bytes of an empty element, and the argument of a
 *   _free function.
 * - On failure nothing has changed, and a constructor has set its result to NULL.
 * - Any number of threads may share an object that all of them pass as const.
 * - The library never prints, exits, opens a file or keeps a pointer to the caller's bytes.
 * - Enumerations keep their numbers, and may gain members.
 */
#ifndef HLLGUARD_H
#define HLLGUARD_H

#include <hllguard/base.h>
#include <hllguard/estimate.h>
#include <hllguard/key.h>
#include <hllguard/keyed.h>
#include <hllguard/murmur.h>
#include <hllguard/overlap.h>
#include <hllguard/sketch.h>
#include <hllguard/value.h>

#endif
