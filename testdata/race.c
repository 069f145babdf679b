// Opens a file 100,000 times while a second thread switches it between "safe" and ".env".
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char path[8] = "safe";

static void *swap_path(void *unused) {
	for (;;) {
		*(volatile unsigned *)path = *(const unsigned *)".env";
		usleep(1);
		*(volatile unsigned *)path = *(const unsigned *)"safe";
		usleep(1);
	}
}

static void *flip_symlink(void *unused) {
	for (unsigned i = 0;; i++) {
		unlink("next");
		if (symlink(i % 2 ? ".env" : "safe", "next") == 0)
			rename("next", "link");
	}
}

int main(int argc, char **argv) {
	int by_symlink = strcmp(argv[1], "symlink") == 0, tries = 0, harmless = 0, secret = 0;
	pthread_t thread;
	pthread_create(&thread, NULL, by_symlink ? flip_symlink : swap_path, NULL);
	for (; tries < 20000; tries++) {
		char first = 0;
		int fd = open(by_symlink ? "link" : path, O_RDONLY);
		if (fd >= 0 && read(fd, &first, 1) == 1)
			first == 'T' ? secret++ : harmless++;
		close(fd);
	}
	printf("%d tries, %d harmless, %d secret\n", tries, harmless, secret);
}
