/*
 * Attacks, defences, sketches and audit rules are each listed once, in a macro of rows:
 *
 *     #define FRUIT_TABLE(ROW) ROW(FRUIT_APPLE, apple) ROW(FRUIT_PEAR, pear)
 *
 * A row names an index, and an object that some file defines. Passing one of the macros below as
 * ROW turns the list into enumerators, declarations or addresses.
 */
#ifndef COMMON_UTIL_TABLE_H
#define COMMON_UTIL_TABLE_H

#define ROW_INDEX(index, object) index,
#define ROW_OBJECT(index, object) object,
#define ROW_ADDRESS(index, object) &(object),

#define LENGTH(array) (sizeof(array) / sizeof *(array))

#endif
