#define SHARE 10
