// Servers as companies run them. The tests share one broker, and so one file.
import "./secured/broker.js";
import "./secured/logins.js";
import "./secured/permissions.js";
import "./secured/redis.js";
import "./secured/registry.js";
